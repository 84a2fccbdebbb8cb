package lambda_test

import (
	"archive/zip"
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/internal/conformance"
)

// unpacked returns a folder with what Lambda is sent for inline code.
func unpacked(t *testing.T, runtime, code string) string {
	t.Helper()
	script, d := scriptedType(t, "Function")
	script.Reply(&sdk.CreateFunctionOutput{State: types.StateActive})
	_, err := d.Do(d.Request(providers.Create, providers.Properties{
		"Role": "arn:aws:iam::123456789012:role/r", "Runtime": runtime, "Handler": "index.handler", "Code": map[string]any{"ZipFile": code},
	}, nil))
	require.NoError(t, err)
	packed := conformance.Sent[sdk.CreateFunctionInput](script)[0].Code.ZipFile
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	require.NoError(t, err)
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, archive))
	return folder
}

func TestTheRespondersAnswer(t *testing.T) {
	const (
		event = `{"ResponseURL": url, "StackId": "s", "RequestId": "r", "LogicalResourceId": "L"}`
		send  = `const url = process.argv.at(-1); response.send(` + event + `, {logStreamName: "log"}, response.SUCCESS, {Word: "größer"});`
	)
	for _, c := range []struct {
		name, runtime, code string
		command             []string
	}{
		{"python", "python3.13", "import sys, types, cfnresponse\nurl = sys.argv[-1]\ncfnresponse.send(" + event +
			`, types.SimpleNamespace(log_stream_name="log"), cfnresponse.SUCCESS, {"Word": "größer"})`, []string{"python3", "index.py"}},
		{"package", "nodejs22.x", `const response = require("cfn-response");` + send, []string{"node", "index.js"}},
		{"file", "nodejs22.x", `const response = require("./cfn-response");` + send, []string{"node", "index.js"}},
		{"import", "nodejs22.x", `import("cfn-response").then((response) => {` + send + `});`, []string{"node", "index.js"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			const signed = "/a%2Fb?X-Amz-Credential=k%2F1&X-Amz-Signature=f"
			answers := make(chan string, 1)
			server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				assert.Equal(t, "PUT "+signed, r.Method+" "+r.RequestURI)
				assert.Empty(t, r.Header.Get("Content-Type"))
				assert.EqualValues(t, len(body), r.ContentLength, "S3 takes no chunks")
				answers <- string(body)
			}))
			defer server.Close()
			command := exec.CommandContext(t.Context(), c.command[0], c.command[1], server.URL+signed)
			command.Dir, command.Env = unpacked(t, c.runtime, c.code), append(os.Environ(), "no_proxy=127.0.0.1")
			output, err := command.CombinedOutput()
			require.NoError(t, err, "%s", output)
			require.Len(t, answers, 1, "%s", output)
			assert.JSONEq(t, `{"StackId": "s", "RequestId": "r", "LogicalResourceId": "L", "Status": "SUCCESS", "Reason": "See the log stream log",
				"PhysicalResourceId": "log", "NoEcho": false, "Data": {"Word": "größer"}}`, <-answers)
		})
	}
}
