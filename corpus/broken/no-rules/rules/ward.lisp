(forbiddenToDo nurse prescribe)
