"""What somebody would write instead of kcsxl: 20 settings of LIBSVM, five folds, on every core. Give it a CSV file."""

import sys

import pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

if __name__ == "__main__":
    frame = pd.read_csv(sys.argv[1])
    x, y = pd.get_dummies(frame.iloc[:, :-1]).astype(float), frame.iloc[:, -1]
    machine, y = (SVR(), (y - y.mean()) / y.std()) if y.nunique() > 100 else (SVC(), y)
    name = type(machine).__name__.lower()
    grid = {f"{name}__C": [1, 10, 100, 1000], f"{name}__gamma": [4.0**power / x.shape[1] for power in range(-2, 3)]}
    print(GridSearchCV(make_pipeline(StandardScaler(), machine), grid, cv=5, n_jobs=-1).fit(x, y).best_score_)
