package secret

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func gzipped(data []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write(data)
	_ = w.Close()
	return b.Bytes()
}

func zipped(data []byte) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	file, _ := w.Create("f")
	_, _ = file.Write(data)
	_ = w.Close()
	return b.Bytes()
}

// zippedAs has an entry that says it is packed in some way.
func zippedAs(header zip.FileHeader) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	_, _ = w.CreateRaw(&header)
	_ = w.Close()
	return b.Bytes()
}

func tarred(data []byte) []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	_ = w.WriteHeader(&tar.Header{Name: "f", Size: int64(len(data))})
	_, _ = w.Write(data)
	_ = w.Close()
	return b.Bytes()
}

func nested(data []byte, depth int) []byte {
	for range depth {
		data = zipped(data)
	}
	return data
}

func TestArchivesAreLookedIntoWithinABound(t *testing.T) {
	const token = "a-token-in-an-archive"
	text := []byte(strings.Repeat("token="+token+"\n", 50))
	padded := append(make([]byte, 4<<20), text...)
	found := matcherOf(token).CountText(token).Beyond(nil)
	// The same text, in formats that Go does not write.
	bz2, _ := hex.DecodeString("425a6839314159265359d89f609d0002a2d9800010000200022a69950020006a0a55467aa606a052a80190c45d29188be22c45845e22d22c91788b745845e917a8b08b245a22fa8bf22d22c45fc5dc914e14243627d82740")
	xz, _ := hex.DecodeString("fd377a585a000004e6d6b4460200210116000000742fe5a3e0057700255d003a1bc9a93f2559f78e122a43f1f532b29d95ca6e5e38d4482e45dee43803187f6a6d6d5ed70000000055575b59116150da000141f80a000000ecf6a810b1c467fb020000000004595a")
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"gzip":                  {gzipped(text), found},
		"zip":                   {zipped(text), found},
		"a jar in a tar.gz":     {gzipped(tarred(zipped(text))), found},
		"bzip2":                 {bz2, found},
		"a zip in a tar.zst":    {zstd.EncodeTo(nil, tarred(zipped(text))), found},
		"a harmless zstd":       {zstd.EncodeTo(nil, []byte("other")), ""},
		"zstd, 1 GiB window":    {[]byte("\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00"), unreadable},
		"xz":                    {xz, unreadable},
		"xz in a tar":           {tarred(xz), unreadable},
		"a zip of lzma":         {zippedAs(zip.FileHeader{Name: "f", Method: 14}), unreadable},
		"a zip with a password": {zippedAs(zip.FileHeader{Name: "f", Flags: 1}), unreadable},
		"a zip without its end": {zipped(text)[:len(zipped(text))-30], unreadable},
		"text that starts BZh":  {[]byte("BZh is how bzip2 starts"), ""},
		"cut short":             {gzipped(text)[:len(gzipped(text))-6], found},
		"mostly zeros":          {gzipped(padded), found},
		"no archive after all":  {[]byte("PK\x03\x04" + token), found},
		"without the secret":    {gzipped(tarred(zipped([]byte("other")))), ""},
		"a tar.gz of zeros":     {gzipped(tarred(make([]byte, 16<<20))), ""},
		"too much for its size": {gzipped(gzipped(padded)), unsearched},
		"too deep":              {nested(text, maxDepth+2), unsearched},
		"as deep as may be":     {nested([]byte("other"), maxDepth), ""},
	} {
		counts, err := matcherOf(token).Count(bytes.NewReader(c.file), int64(len(c.file)))
		if err != nil || counts.Beyond(Counts{unsearched: 1}) != c.want {
			t.Errorf("%s: got %v, %v", name, counts, err)
		}
		if counts.ExcuseFormats(); (counts.Beyond(nil) == "") != (c.want == "" || c.want == unreadable) {
			t.Errorf("%s: with formats excused, got %v", name, counts)
		}
	}
}
