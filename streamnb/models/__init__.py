"""The classifiers. Each supplies its maths to a shared base."""
