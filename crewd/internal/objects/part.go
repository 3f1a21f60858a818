package objects

import (
	"context"
	"io"
)

// CopyPart writes size bytes of an object to w, from an offset. It reads only the chunks that have them.
func (s *Store) CopyPart(ctx context.Context, w io.Writer, object Object, offset, size int64) error {
	if offset < 0 || size < 0 || offset > object.Size-size {
		return io.ErrUnexpectedEOF
	}
	for size > 0 {
		msg, err := s.get(ctx, object.Chunks[offset/chunkBytes], "")
		if err != nil {
			return err
		}
		rest := msg.Data[offset%chunkBytes:]
		n, err := w.Write(rest[:min(int64(len(rest)), size)])
		if err != nil {
			return err
		}
		offset, size = offset+int64(n), size-int64(n)
	}
	return nil
}
