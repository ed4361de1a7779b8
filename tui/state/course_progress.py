"""The user's chapters, stars and passed exercises.

Each result is a count of its own, such as "course.race.stars.2". Counts only grow, so apps that run
at once cannot overwrite each other's results, and the best result is the greatest that has a count.
"""

from collections.abc import Iterable

from policies.course.challenges.challenge import MAX_STARS, Challenge
from policies.course.challenges.duel import LevelDuel
from policies.course.chapters import CHAPTERS
from policies.course.own_chapters import read_own_chapters
from tui.state.score_keeper import ScoreKeeper


class CourseProgress:
    def __init__(self) -> None:
        self.scores = ScoreKeeper()
        own_chapters, self.chapter_errors = read_own_chapters()
        self.chapters = (*CHAPTERS, *own_chapters)
        self.challenges = {each.id: each for it in self.chapters for each in it.challenges}

    def get_stars(self, challenge: Challenge) -> int:
        if isinstance(challenge, LevelDuel):
            return challenge.judge_level(self.scores.get_highest_level(challenge.game)).stars
        return self.scores.get_highest_suffix(f"course.{challenge.id}.stars.")

    def count_stars(self, challenges: Iterable[Challenge]) -> int:
        return sum(map(self.get_stars, challenges))

    def record_stars(self, challenge: Challenge, stars: int) -> None:
        self.scores.add_counts({f"course.{challenge.id}.stars.{stars}": 1})

    def has_passed(self, exercise_name: str) -> bool:
        return self.scores.counts[f"exercise.{exercise_name}"] > 0

    def record_pass(self, exercise_name: str) -> None:
        self.scores.add_counts({f"exercise.{exercise_name}": 1})

    def find_next_challenge(self, after: Challenge | None = None) -> Challenge | None:
        """Return the next challenge from `after` with no star, or else with a star missing."""
        challenges = list(self.challenges.values())
        if after:
            index = challenges.index(after)
            challenges = challenges[index + 1 :] + challenges[:index]
        unfinished = [each for each in challenges if self.get_stars(each) < MAX_STARS]
        return min(unfinished, key=lambda each: self.get_stars(each) > 0, default=None)
