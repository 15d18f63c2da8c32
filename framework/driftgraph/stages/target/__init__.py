"""The search around one variable: a screen before it, and the target's predictors after it."""
