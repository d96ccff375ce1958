"""The published learners that run as other programs: what each reads, how it is started, what it prints."""
