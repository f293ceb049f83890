"""The questions that the sensor and the cluster policy ask. Each gives a `Finding`, or raises ForeshockError."""
