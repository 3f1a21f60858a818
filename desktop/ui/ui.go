// Package ui serves the dashboard. Its source is the TypeScript in src, and dist is the bundle built from that.
package ui

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
)

//go:embed dist
var bundle embed.FS

// policy lets a page load and call its own origin only, and run no text as code.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types worker"

// contentTypes does not leave the matter to the system, whose table may be wrong.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8",
	".txt": "text/plain; charset=utf-8", ".svg": "image/svg+xml", ".png": "image/png", ".webmanifest": "application/manifest+json",
}

type file struct {
	plain, zipped []byte
	hash          [sha256.Size]byte
}

// Handler serves the dashboard's files, and passes every other request to api.
// Whatever that answers, a task's artifact included, a browser will not run as a page.
func Handler(api http.Handler) http.Handler {
	files := map[string]func() file{}
	entries, _ := bundle.ReadDir("dist")
	for _, entry := range entries {
		files[entry.Name()] = sync.OnceValue(func() file { return load(entry.Name()) })
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("X-Content-Type-Options", "nosniff")
		name := cmp.Or(strings.TrimPrefix(r.URL.Path, "/"), "index.html")
		open, found := files[name]
		if !found || r.Method != http.MethodGet && r.Method != http.MethodHead {
			header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox")
			header.Set("Cross-Origin-Resource-Policy", "same-origin")
			header.Set("Cache-Control", "no-store")
			api.ServeHTTP(w, r)
			return
		}
		f := open()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Content-Type", contentTypes[path.Ext(name)])
		header.Set("Cache-Control", "no-cache")
		header.Set("Vary", "Accept-Encoding")
		header.Set("ETag", fmt.Sprintf(`W/"%x"`, f.hash[:12]))
		content := f.plain
		if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			header.Set("Content-Encoding", "gzip")
			content = f.zipped
		}
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	})
}

// load cannot fail: it reads what is embedded, and writes to memory.
func load(name string) file {
	plain, _ := bundle.ReadFile("dist/" + name)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write(plain)
	_ = zipper.Close()
	return file{plain, zipped.Bytes(), sha256.Sum256(plain)}
}
