package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/schema"
)

const (
	widget = `{"typeName":"AWS::Shop::Widget","description":"Prose.","primaryIdentifier":["/properties/Arn"],
		"properties":{"Arn":{"type":"string"},"Name":{"type":"string"}MORE},"readOnlyProperties":["/properties/Arn"],
		"createOnlyProperties":["/properties/Name"],"handlers":{"create":{},"read":{},"delete":{}}}`
	database = `{"schema":{"resource":{"entities":[
		{"cloudFormationType":"AWS::Shop::Widget","attributes":{"Name":{}},"cfnRefIdentifier":["Name"],"isStateful":true,
		 "arnTemplate":"arn:${Partition}:shop:${Region}:${Account}:widget/${WidgetName}"},
		{"cloudFormationType":"AWS::Shop::Newer","primaryIdentifier":["Id"],"attributes":{"Id":{"type":{"type":"string"}}},
		 "properties":{"Tree":{"type":{"type":"ref","reference":{"$ref":"1"}},"causesReplacement":"yes"}}},
		{"cloudFormationType":"AWS::Shop::Retired"},
		{"cloudFormationType":"AWS::Serverless::Function","cloudFormationTransform":"AWS::Serverless-2016-10-31"}]},
		"typeDefinition":{"entities":[{"$id":"1","name":"Tree","properties":{"Left":{"type":{"type":"ref","reference":{"$ref":"1"}}}}}]}}}`
)

func zipped(t *testing.T, more string) []byte {
	t.Helper()
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	require.NoError(t, archive.AddFS(fstest.MapFS{"widget.json": {Data: []byte(strings.Replace(widget, "MORE", more, 1))}}))
	require.NoError(t, archive.Close())
	return out.Bytes()
}

func gzipped(t *testing.T, data []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write(data)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.Bytes()
}

func file(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "source")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func specPackageFile(t *testing.T) string {
	t.Helper()
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	require.NoError(t, archive.AddFS(fstest.MapFS{
		"package/package.json": {Data: []byte(`{"version":"1.2.3"}`)},
		"package/db.json.gz":   {Data: gzipped(t, []byte(database))},
	}))
	require.NoError(t, archive.Close())
	return file(t, gzipped(t, out.Bytes()))
}

func serve(t *testing.T, status int, body []byte) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write(body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestDownloadThenRefreshFromAFile(t *testing.T) {
	o := options{url: serve(t, http.StatusOK, zipped(t, "")), spec: specPackageFile(t), out: t.TempDir()}
	generate := func() string {
		var report strings.Builder
		require.NoError(t, run(t.Context(), o, &report))
		return report.String()
	}
	assert.Contains(t, generate(), "- AWS::Shop::Widget: new type")
	table, err := readTable(o.out)
	require.NoError(t, err)
	require.Len(t, table, 3)
	made, newer := table["AWS::Shop::Widget"], table["AWS::Shop::Newer"]
	assert.Equal(t, []string{"Arn", "Name"}, made.Attributes)
	assert.Equal(t, []string{"Name"}, made.RefProperties)
	assert.Equal(t, []string{"Name"}, made.NameProperties)
	assert.True(t, made.Stateful)
	assert.True(t, newer.Inferred && newer.Provisionable)
	assert.Equal(t, []string{"Id"}, newer.ReadOnly)
	assert.Same(t, newer.At("Tree"), newer.At("Tree.Left"))
	assert.False(t, table["AWS::Shop::Retired"].Provisionable)
	sources, err := os.ReadFile(filepath.Join(o.out, "sources.txt"))
	require.NoError(t, err)
	assert.Contains(t, string(sources), "aws-service-spec 1.2.3")

	assert.Contains(t, generate(), "No type or property is new")
	o.zip = file(t, zipped(t, `,"Size":{"properties":{"Width":{"type":"integer"}}}`))
	assert.Contains(t, generate(), "- AWS::Shop::Widget: new properties Size\n")
}

func TestABadSourceLeavesTheTable(t *testing.T) {
	const line = `{"root":"object"}` + "\n"
	const table = "A\t" + line + "B\t" + line + "C\t" + line
	for cause, url := range map[string]string{
		"503":             serve(t, http.StatusServiceUnavailable, nil),
		"not a valid zip": serve(t, http.StatusOK, []byte("<html>")),
		"widget.json":     serve(t, http.StatusOK, zipped(t, "oops")),
		"-shrink":         serve(t, http.StatusOK, zipped(t, "")),
	} {
		out := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(out, "types.txt"), []byte(table), 0o600))
		require.ErrorContains(t, run(t.Context(), options{url: url, spec: specPackageFile(t), out: out}, &bytes.Buffer{}), cause)
		after, err := os.ReadFile(filepath.Join(out, "types.txt"))
		require.NoError(t, err)
		assert.Equal(t, table, string(after))
	}
}

func TestTheListsAreInTheTable(t *testing.T) {
	for list, inTable := range map[string]func(*schema.Type, string) bool{
		stateful:    func(typ *schema.Type, _ string) bool { return typ.Stateful },
		notStateful: func(typ *schema.Type, _ string) bool { return !typ.Stateful },
		snapshots:   func(typ *schema.Type, _ string) bool { return typ.Snapshots },
		refs:        func(typ *schema.Type, want string) bool { return strings.Join(typ.RefProperties, ",") == want },
		names:       func(typ *schema.Type, want string) bool { return strings.Join(typ.NameProperties, ",") == want },
	} {
		for entry := range strings.FieldsSeq(list) {
			name, want, _ := strings.Cut(entry, "=")
			typ := schema.Lookup("AWS::" + name)
			assert.True(t, typ != nil && inTable(typ, want), "%s does not fit the table", entry)
		}
	}
}
