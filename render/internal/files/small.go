package files

// smallFiles spares discovery opening a file again, which costs more than reading a small one. A nil one keeps nothing.
type smallFiles struct {
	content map[string][]byte
	size    int
}

func (s *smallFiles) get(path string) (data []byte, isKept bool) {
	if s != nil {
		data, isKept = s.content[path]
	}
	return data, isKept
}

func (s *smallFiles) keep(path string, data []byte) {
	const largest, inAll = 16 << 10, 16 << 20
	if s != nil && len(data) <= largest && s.size < inAll {
		s.content[path], s.size = data, s.size+len(data)
	}
}
