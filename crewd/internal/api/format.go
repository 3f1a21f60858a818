package api

import (
	"io"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

var replyOptions = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false))

// quickJSON is huma's own format, but copies the JSON of stored events several times as fast.
var quickJSON = huma.Format{
	Marshal: func(w io.Writer, value any) error {
		if run, ok := value.(describedRun); ok && run.stored != nil {
			_, err := w.Write(append(run.stored, '\n'))
			return err
		}
		data, err := json.Marshal(value, replyOptions)
		if err == nil {
			_, err = w.Write(append(data, '\n'))
		}
		return err
	},
	Unmarshal: huma.DefaultJSONFormat.Unmarshal,
}
