"""Exercises: a student implements an algorithm, and a check judges its behavior.

    catalog.EXERCISES                    name -> `Exercise`, with `title`, `section`, `summary`,
                                         `file_name` and the `environment` to train the solution on
    catalog.find_exercise(name)          the same, or `InputError`
    starter.write_starter(exercise, path, force=False)
                                         raises `InputError` rather than replace a student's work
    checking.CheckHandle(exercise, path) checks a file in another process, and never blocks
    checking.check_files(exercise, paths)  the same for many files; it blocks
    judge.judge_agent(exercise, source)  the check itself, in this process, with no timeout

In the app, create a `CheckHandle` on the main thread and poll it from a timer:

    handle = CheckHandle(find_exercise("sarsa"), path)
    if result := handle.poll():  # None until the check has finished, usually in a second or two
        show(result.passed, result.diagnosis, result.traceback, result.output)
    handle.cancel()  # if the screen closes first

Every failure, even a missing file or an endless loop, arrives as a `result.CheckResult`. Its texts
have several lines and may quote the student's, so they must not be read as markup.
"""
