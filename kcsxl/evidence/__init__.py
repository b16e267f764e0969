"""Tuning every number of one kernel at once, by following the gradient of the evidence.

    K(x, y) = a · kcs(Σ w_j d_j(x, y)) + Σ s_j x_j y_j

With the squared loss, an SVM is the mean of a Gaussian process, and the *evidence* is the likelihood of the targets
under that process. `likelihood` gives it and its gradient, and `ascent` climbs it. See Rasmussen and Williams (2006),
"Gaussian processes for machine learning", chapter 5.
"""
