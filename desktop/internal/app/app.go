// Package app is the desktop app, without its window.
//
// The web view gets the dashboard from here, and calls the API as a browser
// would. This package adds the token and checks the certificate pin, so neither reaches the page.
package app

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/axcrew/axcrew/desktop/ui"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// Native is what only the operating system can do.
type Native interface {
	Notify(Notification)
	// ChooseFile asks where to save a file. It returns "" if the person declines.
	ChooseFile(name string) (string, error)
}

// App serves the web view. It must not be put on a network: it asks for no credentials.
type App struct {
	native   Native
	gateways *gateways
	streams  streams
	handler  http.Handler
}

// Open reads the gateways that are remembered in home.
func Open(home string, native Native) (*App, error) {
	known, err := loadGateways(home)
	if err != nil {
		return nil, err
	}
	a := &App{native: native, gateways: known}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/", a.forward)
	for pattern, handler := range map[string]func(*http.Request) (any, error){
		"GET /desktop/gateways":        known.describe,
		"POST /desktop/gateways":       known.join,
		"PUT /desktop/gateways":        func(r *http.Request) (any, error) { return nil, known.choose(r.FormValue("url")) },
		"DELETE /desktop/gateways":     func(r *http.Request) (any, error) { return nil, known.forget(r.FormValue("url")) },
		"POST /desktop/streams":        a.openStream,
		"GET /desktop/streams/{id}":    a.streams.next,
		"DELETE /desktop/streams/{id}": a.streams.close,
		"POST /desktop/downloads":      a.download,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			value, err := handler(r)
			answer(w, value, err)
		})
	}
	a.handler = ui.Handler(mux)
	return a, nil
}

func (a *App) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/" {
		a.streams.closeAll() // they belonged to the page that this one replaces
	}
	// Wails edits the page on its way, and a web view's own scheme knows neither of these.
	r.Header.Del("Accept-Encoding")
	r.Header.Del("If-None-Match")
	a.handler.ServeHTTP(w, r)
}

// Show makes a gateway the current one, and reports whether that is a change.
func (a *App) Show(url string) bool {
	before, _ := a.gateways.current()
	return before.URL != url && a.gateways.choose(url) == nil
}

func answer(w http.ResponseWriter, value any, err error) {
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		refusal, ok := errors.AsType[*proto.Error](err)
		if !ok {
			refusal = proto.Errorf(proto.CodeUnavailable, "%v", err)
		}
		w.WriteHeader(max(refusal.GetStatus(), http.StatusBadRequest))
		value = refusal
	}
	_ = json.NewEncoder(w).Encode(value)
}

func (a *App) forward(w http.ResponseWriter, r *http.Request) {
	g, err := a.gateways.current()
	if err != nil {
		answer(w, nil, err)
		return
	}
	proxy := httputil.ReverseProxy{
		Transport: g.http.Transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(g.address)
			r.Out.Header.Set("Authorization", "Bearer "+g.Token)
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { answer(w, nil, g.unreachable(err)) },
	}
	proxy.ServeHTTP(w, r)
}

// download saves what a route answers where the person says. A file of that name stays until the new one is whole.
func (a *App) download(r *http.Request) (any, error) {
	var wanted struct{ Path, Name string }
	g, err := a.gateways.current()
	if err := errors.Join(err, json.NewDecoder(r.Body).Decode(&wanted)); err != nil {
		return nil, err
	}
	target, err := a.native.ChooseFile(path.Base(wanted.Name))
	if err != nil || target == "" {
		return nil, err
	}
	req, err := http.NewRequestWithContext(r.Context(), http.MethodGet, g.URL+"/"+strings.TrimPrefix(wanted.Path, "/"), nil)
	if err != nil {
		return nil, err
	}
	req.Header = g.header()
	resp, err := g.http.Do(req)
	if err != nil {
		return nil, g.unreachable(err)
	}
	defer resp.Body.Close()
	if err := pairing.ErrorFrom(resp); err != nil {
		return nil, err
	}
	partial, err := os.CreateTemp(filepath.Dir(target), ".download-*")
	if err != nil {
		return nil, err
	}
	defer os.Remove(partial.Name())
	_, err = io.Copy(partial, resp.Body)
	if err := errors.Join(err, partial.Close()); err != nil {
		return nil, err
	}
	return nil, os.Rename(partial.Name(), target)
}
