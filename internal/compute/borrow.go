package compute

// Borrowed returns a view that outlasts the buffer's Release and does not keep
// its memory alive. It is valid while an op that uses the buffer is kept.
func (b *Buffer) Borrowed() *Buffer {
	view := *b
	view.lease, view.isView = &Lease{claim: &claim{}}, true
	return &view
}
