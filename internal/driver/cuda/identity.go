package cuda

// CompilerIdentity tells the NVRTC in use from any other. It is empty if there is none.
func (d *device) CompilerIdentity() string {
	compiler, err := findNVRTC()
	if err != nil {
		return ""
	}
	return compiler.Identity
}
