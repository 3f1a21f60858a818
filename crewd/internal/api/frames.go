package api

import (
	"bufio"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
)

// framesBuffer is how much is gathered for one write.
const framesBuffer = 128 << 10

// streamFrames sends the selected events as the log has them, and then an empty line.
func (s *server) streamFrames(ctx context.Context, in *Selection) (*huma.StreamResponse, error) {
	filter, err := s.filter(ctx, *in, s.Feed.Horizon())
	return &huma.StreamResponse{Body: func(response huma.Context) {
		_, w := humachi.Unwrap(response)
		w.Header().Set("Content-Type", "application/octet-stream")
		out, begun := bufio.NewWriterSize(w, framesBuffer), false
		for record, err := range s.Feed.History(ctx, filter) {
			if err != nil && !begun {
				WriteError(w, s.public(ctx, err))
				return
			}
			if err == nil {
				_, err = out.Write(record.Frame)
			}
			if err != nil {
				// The reader asks for the rest, and is then told what is wrong.
				_ = out.Flush()
				_ = http.NewResponseController(w).Flush()
				panic(http.ErrAbortHandler)
			}
			begun = true
		}
		_ = out.WriteByte('\n')
		_ = out.Flush()
	}}, err
}
