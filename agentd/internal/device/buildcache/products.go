package buildcache

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
)

// variables say where in the cache the usual tools are led.
var variables = map[string]string{
	"XDG_CACHE_HOME": ".", "GOCACHE": "go-build", "GOMODCACHE": "go-mod", "npm_config_cache": "npm", "CARGO_HOME": "cargo",
}

// products are the folders in which tools keep only what they have fetched or built. Beside them lie logins, settings and logs.
// Sources that Go and Cargo have unpacked are not among them: a task may patch those, and neither tool would notice.
var products = []string{
	"go-build", "go-mod/cache", "golangci-lint", "staticcheck",
	"cargo/registry/index", "cargo/registry/cache", "cargo/git/db", "sccache", "ccache", "zig",
	"npm/_cacache", "yarn", "node-gyp", "node/corepack", "deno/npm", "deno/remote", "deno/gen", "ms-playwright", "puppeteer", "Cypress",
	"pip/http", "pip/http-v2", "pip/wheels", "uv", "pypoetry/artifacts", "pypoetry/cache", "huggingface/hub",
	"composer/files",
}

// keepProducts removes all but products from a task's layer, and makes those readable. Nothing may be writing to it.
// It returns how many files are left.
func keepProducts(top string) (files int, err error) {
	err = filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		name := path.Join("/", filepath.ToSlash(strings.TrimPrefix(file, top)))
		inProduct := slices.ContainsFunc(products, func(p string) bool { return strings.HasPrefix(name, "/"+p+"/") })
		onTheWay := name == "/" || slices.ContainsFunc(products, func(p string) bool { return strings.HasPrefix("/"+p+"/", name+"/") })
		switch mode := info.Mode(); {
		case mode.IsDir() && (inProduct || onTheWay):
			return setMode(file, mode, mode.Perm()|0o700)
		case mode.IsRegular() && inProduct:
			files++
			return setMode(file, mode, mode.Perm()|0o400)
		// A device is an overlay's record of a deletion, since a task can make no other.
		case mode&fs.ModeSymlink != 0 && inProduct, mode&fs.ModeCharDevice != 0 && (inProduct || onTheWay):
			files++
			return nil
		case mode.IsDir():
			if err := errors.Join(os.Chmod(file, 0o700), hostfs.RemoveAll(file)); err != nil {
				return err
			}
			return fs.SkipDir
		default:
			return os.Remove(file)
		}
	})
	return files, err
}

func setMode(file string, was, want fs.FileMode) error {
	if was&^fs.ModeType == want {
		return nil
	}
	return os.Chmod(file, want)
}
