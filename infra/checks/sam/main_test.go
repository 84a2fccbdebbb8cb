package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheCheckCanPassAndFail(t *testing.T) {
	const (
		table = "Resources: {Table: {Type: AWS::Serverless::SimpleTable}}"
		bad   = "Resources: {Table: {Type: AWS::Serverless::SimpleTable, Properties: {Size: 3}}}"
		right = `{"Resources": {"Table": {"Type": "AWS::DynamoDB::Table", "Properties": {"BillingMode": "PAY_PER_REQUEST",
			"AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}], "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}]}}}}`
	)
	refusal := func(id string) string { return `{"errorMessage": "Resource with id [` + id + `] is invalid."}` }
	for reason, c := range map[string]struct{ input, output, inChina, fault string }{
		"equal":                      {table, right, right, ""},
		"unequal in one partition":   {table, right, strings.Replace(right, "HASH", "RANGE", 1), "in cn-north-1, /Resources/Table/Properties/KeySchema"},
		"valid and refused":          {bad, right, right, "refused: Table"},
		"invalid and refused":        {bad, refusal("Table"), "{}", ""},
		"invalid and accepted":       {table, refusal("Table"), "{}", "accepted"},
		"refused for something else": {bad, refusal("Other"), "{}", "SAM names Other"},
	} {
		folder := t.TempDir()
		for name, text := range map[string]string{"input/a.yaml": c.input, "output/a.json": c.output, "output/aws-cn/a.json": c.inChina} {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755))
			require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
		}
		var out strings.Builder
		assert.Equal(t, c.fault != "", run(&out, folder, "") != nil, reason)
		assert.Contains(t, out.String(), c.fault, reason)
	}
	assert.ErrorContains(t, run(&strings.Builder{}, t.TempDir(), ""), "no examples")
}
