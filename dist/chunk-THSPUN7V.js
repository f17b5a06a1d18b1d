let __isImporting = true;
require = ((load) => (path) => {
  if (!__isImporting || !/^node:(?:child_process|crypto|zlib)$/.test(path)) return load(path);
  let loaded;
  const get = (_, name) => (name === '__esModule' ? undefined : (loaded ??= load(path))[name]);
  return new Proxy(new Proxy({}, { get }), { getPrototypeOf: (exports) => exports });
})(require);
var import_chunk_ZUJE6HEJ=require("./chunk-ZUJE6HEJ.js");async function loadValues(path,signal){if(/^[a-z][a-z0-9+-]+:\/\//i.test(path))return{name:"values",text:void 0,path};const bytes=await(0,import_chunk_ZUJE6HEJ.readInput)(path,"values",signal),text=(0,import_chunk_ZUJE6HEJ.decode)(bytes),helmCanRead=!/^-$|^\/(?:dev|proc)\/|[,"]/.test(path)&&(0,import_chunk_ZUJE6HEJ.tryStat)(path)?.isFile()&&bytes.equals(Buffer.from(text));return{name:path==="-"?"standard input":path,text,...helmCanRead?{path}:
{}}}function checkNumericTags(tags,images){for(const{value,written,failure}of tags){const rendered=images.map(image=>/:([\d.]+(?:e\+\d+)?)(?![\d.]*\/)|%!.\(float64=([^)]*)/.exec(image)??[]),isPrinted=(text="")=>Number(text)===value&&(text===String(value)||text.includes("e+"));if(rendered.some(([,tag,misprint])=>isPrinted(tag??misprint)&&tag!==written))throw failure}}function inspectValues({name,text=""}){const texts=[],isFromSecret=/secret/i.test(name),numericTags=[];for(const{value:root,source,
locate}of(0,import_chunk_ZUJE6HEJ.parseDocuments)(text,name)){const visit=(value,path)=>{if(Array.isArray(value))for(const item of value)visit(item,path);else if((0,import_chunk_ZUJE6HEJ.isMap)(value))for(const[key,item]of Object.entries(value))visit(item,`${path}.${key}`);else if(/image.*tag$/i.test(path)&&(value instanceof import_chunk_ZUJE6HEJ.WrittenNumber||typeof value=="number")){const written=String(value),line=source.split(`
`).find(one=>/tag/i.test(one)&&one.includes(written));numericTags.push({value:/^0[0-7]+$/.test(written)?Number.parseInt(written,8):Number(JSON.stringify(value)),written,failure:ambiguousTag(written,locate(line))})}else texts.push({path:path.slice(1),text:value===null||typeof value=="boolean"?"":String(value),isFromSecret})};visit(root,"")}return{texts,numericTags}}function ambiguousTag(tag,where){const fix=`quote it: "${tag}"; for a Flux variable, write \${quote}\${NAME}\${quote} and set the variab\
le quote to '"'`;return(0,import_chunk_ZUJE6HEJ.badInput)(`the tag ${tag} at ${where} is read as a number, which can change it`,fix)}module.exports={__esModule:!0,loadValues,checkNumericTags,inspectValues,ambiguousTag};
__isImporting = false;
//# sourceMappingURL=chunk-THSPUN7V.js.map
