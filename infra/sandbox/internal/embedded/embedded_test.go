package embedded

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/infra/sandbox/internal/wire"
)

func TestKumoCannotCallAConfiguredURL(t *testing.T) {
	var hits atomic.Int32
	target := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hits.Add(1) }))
	defer target.Close()
	a, err := Shared()
	require.NoError(t, err)

	function := `{"FunctionName":"calls-out","Role":"r","Runtime":"python3.13","Handler":"h","Code":{"ZipFile":"AA=="},"InvokeEndpoint":"` + target.URL + `"}`
	created := a.Serve(wire.New(t.Context(), "lambda", http.MethodPost, "/2015-03-31/functions", []byte(function)))
	require.True(t, created.OK(), "%s", created.Body)
	defer a.Serve(wire.New(t.Context(), "lambda", http.MethodDelete, "/2015-03-31/functions/calls-out", nil))
	invoked := a.Serve(wire.New(t.Context(), "lambda", http.MethodPost, "/2015-03-31/functions/calls-out/invocations", []byte("{}")))
	assert.Contains(t, string(invoked.Body), "makes no outbound calls")
	assert.Zero(t, hits.Load())

	response, err := http.Get(target.URL)
	require.NoError(t, err, "the rest of the process is not held back")
	require.NoError(t, response.Body.Close())
	assert.EqualValues(t, 1, hits.Load())
}
