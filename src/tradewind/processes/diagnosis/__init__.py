"""Finding out, from outside, what a process and its descendants are waiting for.

`witness` runs inside the process. The rest runs in whoever asks, and may block there. Nothing is
stopped or traced, no signal reaches a thread of the process's own, and no name server is asked.
"""
