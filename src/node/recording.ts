export { openRecording } from "../offline/recording/source.js";
