"""Times each feature on simulated inputs, beside what a user would pick instead."""
