"""The course's chapters and challenges, as data."""

from policies.course.chapters import approximate, deep, foundations, tabular

CHAPTERS = (*foundations.CHAPTERS, *tabular.CHAPTERS, *approximate.CHAPTERS, *deep.CHAPTERS)
CHALLENGES = {challenge.id: challenge for chapter in CHAPTERS for challenge in chapter.challenges}
