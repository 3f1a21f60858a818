package manifest

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"
)

var update = flag.Bool("update", false, "rewrite the generated files")

func checkGolden(t *testing.T, path string, v any) {
	t.Helper()
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	if data = append(data, '\n'); *update {
		if err := os.WriteFile(path, data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if strings.ReplaceAll(read(t, path), "\r\n", "\n") != string(data) {
		t.Errorf("%s is not current. Run `go test ./crewd/internal/manifest -update`, and review the change", path)
	}
}

type schema = jsonschema.Schema

// generator derives schemas from the types of syntax.go.
type generator map[reflect.Type]*schema

func define[T any](g generator, s *schema) *schema {
	g[reflect.TypeFor[T]()] = s
	return s
}

func derive[T any](g generator) *schema {
	s, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: g})
	if err != nil {
		panic(err)
	}
	s.PatternProperties = map[string]*schema{"^x-": {}}
	return s
}

func workflowSchema() *schema {
	g := generator{}
	types := func(names ...string) *schema { return &schema{Types: names} }
	listOf := func(item *schema) *schema { return &schema{Type: "array", Items: item} }
	dictOf := func(value *schema) *schema { return &schema{Type: "object", AdditionalProperties: value} }
	anyOf := func(choices ...*schema) *schema { return &schema{AnyOf: choices} }
	scalar := func() *schema { return types("string", "number", "boolean", "null") }

	define[text](g, scalar())
	define[boolean](g, &schema{Type: "boolean"})
	define[integer](g, &schema{Type: "integer"})
	define[count](g, &schema{Type: "integer", Minimum: new(1.0)})
	define[money](g, &schema{Type: "number", ExclusiveMinimum: new(0.0)})
	define[duration](g, &schema{Type: "string", Pattern: `^([0-9.]+(ns|us|ms|s|m|h))+$`})
	define[milliCPU](g, types("string", "number"))
	define[byteSize](g, types("string", "number"))
	define[list[text]](g, listOf(scalar()))
	define[words](g, anyOf(scalar(), listOf(scalar())))
	define[dict[text]](g, dictOf(scalar()))
	define[axes](g, dictOf(anyOf(&schema{Type: "array"}, &schema{Type: "string", Pattern: `\$\{\{`})))
	define[schemas](g, dictOf(&schema{Type: "object"}))
	define[revise](g, anyOf(scalar(), derive[reviseFields](g)))
	define[pullRequest](g, anyOf(&schema{Type: "boolean"}, derive[pullRequestFields](g)))
	define[concurrency](g, anyOf(scalar(), derive[concurrency](g)))
	define[env](g, anyOf(dictOf(scalar()), listOf(derive[variable](g))))
	define[setup](g, anyOf(scalar(), derive[setupFields](g)))
	define[list[service]](g, listOf(derive[service](g)))
	define[dict[param]](g, dictOf(anyOf(scalar(), derive[param](g))))
	define[list[binding]](g, listOf(anyOf(scalar(), derive[binding](g))))
	define[list[repository]](g, listOf(derive[repository](g)))
	define[anything](g, &schema{Types: []string{"object", "array", "string", "number", "boolean", "null"}})
	define[dict[anything]](g, &schema{Type: "object"})
	define[reference](g, anyOf(scalar(), derive[reference](g)))
	define[keyRef](g, anyOf(scalar(), derive[secretRef](g)))
	define[list[listener]](g, listOf(derive[listener](g)))
	define[list[allowedHost]](g, listOf(derive[allowedHost](g)))
	define[list[mcpServer]](g, listOf(derive[mcpServer](g)))
	define[mcp](g, anyOf(listOf(derive[mcpServer](g)), derive[mcp](g)))
	define[taskList](g, listOf(derive[task](g)))

	root := &schema{Schema: "https://json-schema.org/draft/2020-12/schema", Title: "AXCrew workflow"}
	byKind := map[string]*schema{
		"Workflow": derive[document[workflow]](g), "Task": derive[document[loneTask]](g), "Workspace": derive[document[workspace]](g),
		"Gateway": derive[document[gateway]](g), "Model": derive[document[model]](g), "Schedule": derive[document[schedule]](g),
		"Trigger": derive[document[trigger]](g),
	}
	for _, kind := range keys(kinds) {
		doc := byKind[kind]
		doc.Properties["apiVersion"] = &schema{Const: new(any(apiVersion))}
		doc.Properties["kind"] = &schema{Const: new(any(kind))}
		doc.Properties["spec"].PatternProperties = map[string]*schema{"^x-": {}}
		root.OneOf = append(root.OneOf, doc)
	}
	return root
}

func TestSchemaIsCurrent(t *testing.T) {
	checkGolden(t, "../../../docs/workflow.schema.json", workflowSchema())
}

func TestSchemaAgreesWithTheParser(t *testing.T) {
	resolved, err := workflowSchema().Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	good := read(t, "testdata/everything.yaml")
	for source, valid := range map[string]bool{good: true, strings.Replace(good, "retries:", "retry:", 1): false} {
		var doc any
		if err := yaml.Load([]byte(source), &doc); err != nil {
			t.Fatal(err)
		}
		if err := resolved.Validate(doc); (err == nil) != valid {
			t.Errorf("valid is %t, but the schema says %v", valid, err)
		}
	}
}
