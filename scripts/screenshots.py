"""Regenerate docs/images by pressing keys in the real app: `make screenshots`."""

import asyncio
import os
import tempfile
from pathlib import Path
from typing import NamedTuple

import matplotlib
from PIL import Image, ImageDraw, ImageFont
from textual.strip import Strip

from policies.policy_file import write_run
from policies.training import train
from tests.support import ROOT
from tests.tui.driver import open_app

SIZE = (120, 36)
CELL_WIDTH, CELL_HEIGHT = 10, 20
FONT_DIRECTORY = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
# Fonts leave gaps between these, so they are drawn as the part of a cell from top to bottom.
BLOCKS = {"▀": (0, 0.5)} | {block: (1 - n / 8, 1) for n, block in enumerate("▁▂▃▄▅▆▇█", 1)}
BRAILLE_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))  # by bit


class Scene(NamedTuple):
    screen: str
    keys: str
    expected_text: str  # shows once the screen has settled
    command: str = ""  # to run from the palette first
    moves: str = ""  # a Connect Four position to analyze


SCENES = {
    "train": Scene("train", "space", "Saved as"),
    "watch": Scene("watch", "right right right", "Step 3"),
    "connect-four": Scene("play", "", "at full strength", "Play Connect Four", moves="4444435535"),
    "play": Scene("play", "right_square_bracket " * 6 + "v q", "last: O"),
}


def draw_character(
    draw: ImageDraw.ImageDraw, x: int, y: int, character: str, color: tuple, font: ImageFont
) -> None:
    if character in BLOCKS:
        top, bottom = (y + round(fraction * CELL_HEIGHT) for fraction in BLOCKS[character])
        draw.rectangle((x, top, x + CELL_WIDTH - 1, bottom - 1), color)
    elif 0x2800 <= ord(character) <= 0x28FF:
        for bit, (column, row) in enumerate(BRAILLE_DOTS):
            if ord(character) >> bit & 1:
                left, top = x + 1 + 5 * column, y + 1 + 5 * row
                draw.rectangle((left, top, left + 2, top + 2), color)
    else:
        draw.text((x, y), character, color, font)


def render_strips(strips: list[Strip]) -> Image.Image:
    names = ("DejaVuSansMono.ttf", "DejaVuSansMono-Bold.ttf")
    fonts = [ImageFont.truetype(FONT_DIRECTORY / name, 16.6) for name in names]
    image = Image.new("RGB", (SIZE[0] * CELL_WIDTH, SIZE[1] * CELL_HEIGHT))
    draw = ImageDraw.Draw(image)
    for row, strip in enumerate(strips):
        cells = ((character, segment.style) for segment in strip for character in segment.text)
        for column, (character, style) in enumerate(cells):
            x, y = column * CELL_WIDTH, row * CELL_HEIGHT
            foreground = style.color.get_truecolor() if style.color else (255, 255, 255)
            background = style.bgcolor.get_truecolor() if style.bgcolor else (0, 0, 0)
            if style.reverse:
                foreground, background = background, foreground
            draw.rectangle((x, y, x + CELL_WIDTH, y + CELL_HEIGHT), background)
            draw_character(draw, x, y, character, foreground, fonts[bool(style.bold)])
    return image


async def capture_scene(scene: Scene) -> Image.Image:
    async with open_app(scene.screen, SIZE) as user:
        if scene.command:
            await user.run_command(scene.command)
        if scene.moves:
            for digit in scene.moves:
                user.screen.session.apply_move(int(digit) - 1)
            await user.press("v")
            await user.wait_until(lambda: not user.screen.session.is_animating)
        await user.press(scene.keys)
        await user.wait_for_text(scene.expected_text)
        return render_strips(user.strips)


def main() -> None:
    with tempfile.TemporaryDirectory() as data_directory:
        os.environ.update(RLBOOK_HOME=data_directory, RLBOOK_SKIP_WELCOME="1")
        write_run(train("tictactoe"), Path(data_directory) / "tictactoe-fast.safetensors")
        write_run(train("connect-four"), Path(data_directory) / "connect-four-fast.safetensors")
        for name, scene in SCENES.items():
            image = asyncio.run(capture_scene(scene))
            image.quantize().save(ROOT / "docs" / "images" / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
