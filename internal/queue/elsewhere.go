package queue

// LaunchedElsewhere counts towards Launched a kernel that another process ran on this queue's behalf.
func (q *Queue) LaunchedElsewhere() { q.launched = true }
