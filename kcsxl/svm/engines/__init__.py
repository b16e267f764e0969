"""The methods that maximise the programme. `svm.solve` chooses among them."""
