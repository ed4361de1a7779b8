from tests.tui.driver import open_app
from tui.dialogs.glossary import GLOSSARY


async def test_the_index_reaches_every_entry_and_each_fits_a_small_terminal():
    async with open_app() as user:
        await user.press("f1 right")
        for term, entry in GLOSSARY.items():
            expected = f"{term} {entry.definition} In this app {entry.usage} {entry.reference}"
            assert user.get_text("#entry") == expected.strip()
            assert user.screen.query_one("#entry").parent.max_scroll_y == 0
            user.app.simulate_key("down")
            await user.pilot.pause()


async def test_the_tabs_and_the_index_can_be_clicked():
    async with open_app() as user:
        await user.press("f1")
        await user.click("Glossary")
        await user.click("Episode")
        await user.wait_for_text("terminated or truncated")
        await user.press("left")
        assert "terminated or truncated" not in user.text
