package lambda_test

import (
	"archive/zip"
	"bytes"
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers/internal/conformance"
)

// published returns a fixture: a function with that many versions, which has an Arn and a CodeSha256.
func published(versions int) func(*testing.T, aws.Config) map[string]string {
	return func(t *testing.T, cfg aws.Config) map[string]string {
		t.Helper()
		ctx, name := context.WithoutCancel(t.Context()), new(conformance.Unique())
		roles, functions := iam.NewFromConfig(cfg), lambda.NewFromConfig(cfg)
		role, err := roles.CreateRole(ctx, &iam.CreateRoleInput{RoleName: name, AssumeRolePolicyDocument: new(`{"Version": "2012-10-17",
			"Statement": [{"Effect": "Allow", "Principal": {"Service": "lambda.amazonaws.com"}, "Action": "sts:AssumeRole"}]}`)})
		require.NoError(t, err)
		t.Cleanup(func() {
			_, _ = functions.DeleteFunction(ctx, &lambda.DeleteFunctionInput{FunctionName: name})
			_, _ = roles.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: name})
		})
		// AWS refuses each of these calls until the one before has taken effect.
		patiently := func(call func() error) {
			require.EventuallyWithT(t, func(c *assert.CollectT) { assert.NoError(c, call()) }, time.Minute, time.Second)
		}
		var function *lambda.CreateFunctionOutput
		code := numberedCode(t, 0)
		patiently(func() (err error) {
			function, err = functions.CreateFunction(ctx, &lambda.CreateFunctionInput{
				FunctionName: name, Role: role.Role.Arn, Runtime: types.RuntimePython313, Handler: new("index.handler"),
				Code: &types.FunctionCode{ZipFile: code},
			})
			return err
		})
		for number := range versions {
			input := &lambda.UpdateFunctionCodeInput{FunctionName: name, ZipFile: numberedCode(t, number+1), Publish: true}
			patiently(func() error {
				_, err := functions.UpdateFunctionCode(ctx, input)
				return err
			})
		}
		return map[string]string{"": *name, "Arn": *function.FunctionArn, "CodeSha256": *function.CodeSha256}
	}
}

func numberedCode(t *testing.T, number int) []byte {
	t.Helper()
	var code bytes.Buffer
	archive := zip.NewWriter(&code)
	file, err := archive.Create("index.py")
	require.NoError(t, err)
	_, err = file.Write([]byte("handler = print # " + strconv.Itoa(number)))
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	return code.Bytes()
}
