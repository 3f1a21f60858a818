package client

import (
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"os"
)

// Backup replaces a file's content with all of the gateway's data, its keys included.
func (c *Client) Backup(ctx context.Context, to *os.File) error {
	return c.stream(ctx, http.MethodGet, c.address("/api/backup", nil), nil, func(resp *http.Response) error {
		if err := to.Truncate(0); err != nil {
			return err
		}
		// The gateway ends the gzip stream only after a whole backup.
		content, err := gzip.NewReader(io.TeeReader(resp.Body, io.NewOffsetWriter(to, 0)))
		if err == nil {
			_, err = io.Copy(io.Discard, content)
		}
		return err
	})
}
