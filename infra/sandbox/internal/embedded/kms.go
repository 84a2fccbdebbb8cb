package embedded

import (
	"cmp"

	"updraft/infra/sandbox/internal/wire"
)

// keyRotation keeps a key's rotation setting, which kumo lacks. No key material ever rotates.
func (a *Account) keyRotation(c *wire.Call) *wire.Response {
	in := decode(c.Body)
	r := a.forward(wire.NewJSON(c.Request.Context(), "kms", "TrentService.DescribeKey", object{"KeyId": in["KeyId"]}))
	if !r.OK() {
		return r
	}
	key := "key " + decode(decode(r.Body)["KeyMetadata"]).text("KeyId")
	switch c.Operation {
	case "EnableKeyRotation":
		a.keep(key, "rotation", cmp.Or(string(in["RotationPeriodInDays"]), "365"))
	case "DisableKeyRotation":
		delete(a.kept[key], "rotation")
	}
	days, enabled := a.kept[key]["rotation"]
	status := object{"KeyRotationEnabled": encode(enabled)}
	if enabled {
		status["RotationPeriodInDays"] = []byte(days)
	}
	return wire.JSON(status)
}
