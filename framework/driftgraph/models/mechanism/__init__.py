"""A variable given its causes, in the data's units: what changes, effects, root causes and alarms are read from."""
