package schema_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/value"
	"updraft/schema"
)

func TestHandWrittenTablesNameRealTypes(t *testing.T) {
	for _, file := range []string{"traits.go", "relations.go"} {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		names := regexp.MustCompile(`AWS::\w+::\w+`).FindAllString(string(source), -1)
		require.NotEmpty(t, names)
		for _, name := range names {
			assert.True(t, schema.Lookup(name) != nil || name == schema.MetadataType, "%s names %s, which is not a type", file, name)
		}
	}
}

func TestMayEmpty(t *testing.T) {
	for _, c := range []struct {
		typeName string
		retain   any
		want     bool
	}{
		{"Custom::S3AutoDeleteObjects", nil, true},
		{"AWS::CloudFormation::CustomResource", nil, true},
		{"AWS::S3::BucketPolicy", nil, false},
		{"Custom::S3BucketNotifications", nil, false},
		{"Custom::CDKBucketDeployment", nil, false},
		{"Custom::CDKBucketDeployment", true, false},
		{"Custom::CDKBucketDeployment", []any{false}, false},
		{"Custom::CDKBucketDeployment", false, true},
		{"Custom::CDKBucketDeployment", "false", true},
		{"Custom::CDKBucketDeployment", value.Secret{Value: "false"}, true},
	} {
		assert.Equal(t, c.want, schema.MayEmpty(c.typeName, map[string]any{"RetainOnDelete": c.retain}), "%+v", c)
	}
}

func TestRelationsHaveADirection(t *testing.T) {
	const function, subnet = "AWS::Lambda::Function", "AWS::EC2::Subnet"
	inVPC := map[string]any{"VpcConfig": map[string]any{}}
	assert.True(t, schema.DeletedBefore(function, inVPC, subnet))
	assert.False(t, schema.DeletedBefore(function, nil, subnet))
	assert.False(t, schema.DeletedBefore(subnet, inVPC, function))
	assert.True(t, schema.DiesWith("AWS::Lambda::Permission", function))
	assert.False(t, schema.DiesWith(function, "AWS::Lambda::Permission"))
	assert.False(t, schema.DiesWith("AWS::S3::BucketPolicy", function))
}

func TestPartitions(t *testing.T) {
	for region, want := range map[string][2]string{
		"eu-west-1":      {"aws", "amazonaws.com"},
		"cn-north-1":     {"aws-cn", "amazonaws.com.cn"},
		"us-gov-west-1":  {"aws-us-gov", "amazonaws.com"},
		"us-isob-east-1": {"aws-iso-b", "sc2s.sgov.gov"},
	} {
		partition := schema.Partition(region)
		assert.Equal(t, want, [2]string{partition, schema.URLSuffix(partition)}, region)
	}
}
