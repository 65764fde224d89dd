"""What the training rows reveal before any model is fitted: dependent rows, made-up rows, codes and leaks."""
