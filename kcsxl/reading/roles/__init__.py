"""What each column is for: the target, a feature, a group, the time, or nothing.

The detectors return evidence and change nothing. `resolver` weighs it, and gives a frozen `Schema`.
"""
