package substrate

import (
	"errors"
	"net/url"
	"strings"
)

// Settings say how a cluster is reached. They are a device's `substrate` settings.
type Settings struct {
	// Endpoint is the control API's https URL, and Router that of the way to actors, which may be http.
	Endpoint string `yaml:"endpoint"`
	Router   string `yaml:"router"`
	// TokenFile is read again for each call, since such tokens are short-lived.
	TokenFile string `yaml:"tokenFile"`
	// CAFile replaces the system's authorities.
	CAFile string `yaml:"caFile"`
	// ServerName is the name in the control API's certificate, if that is not Endpoint's host.
	ServerName string `yaml:"serverName"`
	// Atespace holds the device's actors. The default is axcrew.
	Atespace string `yaml:"atespace"`
	// GuestImage holds ate-env-guest, and is mounted into each task's own image.
	GuestImage     string            `yaml:"guestImage"`
	WorkerSelector map[string]string `yaml:"workerSelector"`
}

// Validate refuses settings with which no actor could run.
func (s Settings) Validate() error {
	endpoint, endpointErr := url.Parse(s.Endpoint)
	router, routerErr := url.Parse(s.Router)
	switch {
	case endpointErr != nil || endpoint.Scheme != "https" || endpoint.Host == "":
		return errors.New("substrate needs an endpoint, as an https:// address")
	case routerErr != nil || router.Scheme != "https" && router.Scheme != "http" || router.Host == "":
		return errors.New("substrate needs a router, as an http:// or https:// address")
	case s.TokenFile == "":
		return errors.New("substrate needs a tokenFile")
	case !pinned(s.GuestImage):
		return errors.New("substrate needs a guestImage, as NAME@sha256:DIGEST")
	}
	return nil
}

func pinned(image string) bool {
	_, digest, _ := strings.Cut(image, "@sha256:")
	return len(digest) == 64
}
