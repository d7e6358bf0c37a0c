"""Published experiments, each as settings and a little code over the ordinary games, trainers and reports."""
