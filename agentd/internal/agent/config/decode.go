package config

import "github.com/axcrew/axcrew/proto/yamlfile"

const maxSize = 1 << 20

// decode fills in the struct at target, and reports every mistake with its place.
func decode(file string, data []byte, target any) error {
	r := &yamlfile.Report{File: file}
	d := yamlfile.Decoder{Report: r, MaxEntries: 400_000, MaxBytes: 64 << 20}
	for i, root := range yamlfile.Parse(r, data, maxSize) {
		if i == 0 {
			d.Decode(root, target, "the file")
		} else {
			r.Add(yamlfile.PosOf(root), "settings must be a single YAML document")
		}
	}
	if r.OK() {
		return nil
	}
	return mistake("%s", r.Message())
}
