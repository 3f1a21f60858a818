// Package transfer carries an attempt's bundles and artifacts to and from the gateway.
package transfer

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
	"github.com/axcrew/axcrew/proto/download"
	"github.com/axcrew/axcrew/proto/sleep"
)

const (
	firstPause = 250 * time.Millisecond
	maxPause   = 5 * time.Second
)

// Client keeps trying for as long as the gateway cannot be reached, and its context lasts.
type Client struct {
	HTTP *http.Client
	// URL is the gateway's, and Token the attempt's.
	URL, Token string
}

// Put uploads content, and returns its SHA-256. Without a name, that hash is its name.
func (c Client) Put(ctx context.Context, kind proto.ObjectKind, name string, content io.ReaderAt) (sha string, err error) {
	hash := sha256.New()
	size, err := io.Copy(hash, io.NewSectionReader(content, 0, proto.MaxObjectBytes+1))
	if err != nil {
		return "", err
	}
	if size > proto.MaxObjectBytes {
		return "", fmt.Errorf("it is larger than the limit of %d GiB", proto.MaxObjectBytes>>30)
	}
	sha = hex.EncodeToString(hash.Sum(nil))
	name = cmp.Or(name, sha)
	return sha, persist(ctx, func() error {
		return c.request(ctx, http.MethodPut, objectPath(kind, name)+"?sha256="+sha, io.NewSectionReader(content, 0, size), func(*http.Response) error { return nil })
	})
}

// Get downloads an object into a file, replacing what that had, and checks its hash.
func (c Client) Get(ctx context.Context, kind proto.ObjectKind, name string, to *os.File) error {
	return c.get(ctx, objectPath(kind, name), func(resp *http.Response) error { return download.Save(to, resp, kind, name) })
}

// Bytes is [Client.Get] for a small object.
func (c Client) Bytes(ctx context.Context, kind proto.ObjectKind, name string) ([]byte, error) {
	var data bytes.Buffer
	err := c.get(ctx, objectPath(kind, name), func(resp *http.Response) error {
		data.Reset()
		return download.Copy(&data, resp, kind, name)
	})
	return data.Bytes(), err
}

// Conversation returns what the attempt's agent has said and done since the attempt numbered from.
func (c Client) Conversation(ctx context.Context, from int) (entries []acp.Update, err error) {
	err = c.get(ctx, proto.AttemptConversationPath+"?from="+strconv.Itoa(from), func(resp *http.Response) error {
		return json.NewDecoder(resp.Body).Decode(&entries)
	})
	return entries, err
}

func (c Client) get(ctx context.Context, path string, read func(*http.Response) error) error {
	return persist(ctx, func() error { return c.request(ctx, http.MethodGet, path, nil, read) })
}

func objectPath(kind proto.ObjectKind, name string) string {
	return proto.AttemptObjectsPath + string(kind) + "/" + url.PathEscape(name)
}

// request has read take a reply that is a success.
func (c Client) request(ctx context.Context, method, path string, body *io.SectionReader, read func(*http.Response) error) error {
	req, err := http.NewRequestWithContext(ctx, method, c.URL+path, nil)
	if err != nil {
		return err
	}
	if body != nil && body.Size() > 0 { // With its length, the gateway can refuse it before it is sent.
		req.Body, req.ContentLength = io.NopCloser(body), body.Size()
	}
	req.Header.Set("Authorization", "Bearer "+c.Token)
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if err := pairing.ErrorFrom(resp); err != nil {
		return err
	}
	return read(resp)
}

// IsRefusal reports whether a [Client]'s error is an answer of the gateway that another try would not change.
func IsRefusal(err error) bool {
	return !slices.Contains([]proto.Code{"", proto.CodeInternal, proto.CodeUnavailable, proto.CodeRateLimited}, proto.CodeOf(err))
}

// persist tries again unless the gateway has refused or failed, or the fault is in a file of this device.
func persist(ctx context.Context, try func() error) error {
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		err := try()
		_, local := errors.AsType[*fs.PathError](err)
		if err == nil || local || IsRefusal(err) || proto.CodeOf(err) == proto.CodeInternal {
			return err
		}
		if !sleep.For(ctx, pause) {
			return err
		}
	}
}
