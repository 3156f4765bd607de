package heap

import "kiln/internal/driver"

// Borrow returns a block, with one reference, of memory that belongs to another object and keeps that alive.
func Borrow(owner *Resource, memory driver.Memory) *Block {
	owner.Retain()
	return &Block{Resource: Resource{1, owner.Drop}, Memory: memory}
}
