package sandbox

// CanScopeSockets tells tests what this kernel can enforce.
var CanScopeSockets = canScopeSockets
