package api

import (
	"io"

	"github.com/danielgtaylor/huma/v2"
	json "github.com/go-json-experiment/json/v1"
)

// quickJSON is huma's own format, but copies the JSON of stored events several times as fast.
var quickJSON = huma.Format{
	Marshal: func(w io.Writer, value any) error {
		if run, ok := value.(describedRun); ok && run.stored != nil {
			_, err := w.Write(append(run.stored, '\n'))
			return err
		}
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	},
	Unmarshal: huma.DefaultJSONFormat.Unmarshal,
}
