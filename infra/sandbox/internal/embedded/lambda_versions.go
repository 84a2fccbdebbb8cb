package embedded

import (
	"bytes"
	"net/http"
	"net/url"
	"strconv"

	"updraft/infra/sandbox/internal/wire"
)

// functionVersion keeps a function's versions, which kumo lacks, as copies of its configuration. Without it,
// kumo would delete the function when asked to delete one of them.
func (a *Account) functionVersion(c *wire.Call, name, part, number string) *wire.Response {
	latest := a.function(wire.New(c.Request.Context(), "lambda", http.MethodGet, "/2015-03-31/functions/"+url.PathEscape(name)+"/configuration", nil))
	if !latest.OK() {
		return latest
	}
	function, method := "function "+name, c.Request.Method
	kept := a.kept[function]["version "+number]
	switch {
	case part == "versions" && method == http.MethodPost:
		return a.publishVersion(function, decode(c.Body), latest.Body)
	case part == "versions":
		versions := []object{decode(latest.Body)}
		for _, each := range a.keptNames(function, "version ") {
			versions = append(versions, decode([]byte(a.kept[function]["version "+each])))
		}
		return wire.JSON(object{"Versions": encode(versions)})
	case method == http.MethodDelete:
		delete(a.kept[function], "version "+number)
		return wire.Empty(http.StatusNoContent)
	case kept == "":
		return c.Fail(http.StatusNotFound, "ResourceNotFoundException", "Function not found: "+name+":"+number)
	case part == "":
		return wire.JSON(object{"Configuration": []byte(kept)})
	}
	return wire.JSON(decode([]byte(kept)))
}

// publishVersion gives the newest version again if the function has not changed since, as Lambda does.
func (a *Account) publishVersion(function string, in object, latest []byte) *wire.Response {
	newest := a.kept[function]["newest version"]
	if kept := a.kept[function]["version "+newest]; kept != "" && bytes.Equal(latest, []byte(a.kept[function]["published"])) {
		return wire.JSON(decode([]byte(kept)))
	}
	count, _ := strconv.Atoi(newest) // there is none at first
	number, version := strconv.Itoa(count+1), decode(latest)
	version["Version"], version["FunctionArn"] = encode(number), encode(version.text("FunctionArn")+":"+number)
	if in["Description"] != nil {
		version["Description"] = in["Description"]
	}
	a.keep(function, "newest version", number)
	a.keep(function, "published", string(latest))
	a.keep(function, "version "+number, string(encode(version)))
	return wire.JSON(version)
}
