package budgets

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"sync"
)

// gzipWriters are reused, since a new one takes longer to set up than a small release takes to compress.
var gzipWriters = sync.Pool{New: func() any {
	// It fails only for an invalid level.
	writer, _ := gzip.NewWriterLevel(nil, gzip.BestCompression)
	return writer
}}

// HelmRelease returns the length of the value in a release's Secret, given the release as JSON. It mirrors
// encodeRelease in Helm's pkg/storage/driver.
func HelmRelease(record []byte) (Count, error) {
	var compressed bytes.Buffer
	writer, _ := gzipWriters.Get().(*gzip.Writer)
	defer gzipWriters.Put(writer)
	writer.Reset(&compressed)
	if _, err := writer.Write(record); err != nil {
		return Count{}, err
	}
	if err := writer.Close(); err != nil {
		return Count{}, err
	}
	return Count{Amount: int64(base64.StdEncoding.EncodedLen(compressed.Len()))}, nil
}
