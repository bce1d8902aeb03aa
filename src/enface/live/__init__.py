"""Things that happen as the cameras run: a call, and the recording of a take."""
