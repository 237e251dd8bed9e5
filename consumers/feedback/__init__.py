"""Turns feedback, which is only an id and a label, into records of the labeled topic."""
