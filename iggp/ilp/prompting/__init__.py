"""Tasks as prompts for language models, and their replies as rewards.

An *entry* is a task as plain JSON: a *question*, which is all that a model sees, and an *answer key*, which is all
that grading needs. The question has the *shown* examples, and the key also has *held-out* ones, of other states. A
*reply* is all that a model wrote, and its *answer* is the program in it. A *grade* is a reward with feedback.

`pool` gathers examples, `choosing` orders them, `notation` writes them, `question` fits them in a budget, and
`entries` adds the `key`. `replies` finds the answer among the `statements`, `credit` measures a wrong one, and
`grading` joins the two with the scorer. `reply_files` grades a whole file of replies.
"""
