"""The course: its chapters, challenges and exercises, and the textbook's figures."""
