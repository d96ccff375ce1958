"""A language model as a learner, through any server that has OpenAI's chat interface.

`chat` talks to the server, and `adapter` puts a task to it. An *outage* is any failure to get a reply. It says nothing
about the model, so it gets no score.
"""
