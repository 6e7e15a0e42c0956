package io.gpusched.core.gate.intercept;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.stream.IntStream;

/** The dynamic symbols of a shared library for x86-64, as the ELF specification lays them out. */
final class DynamicSymbols {
  // Offsets in the file's header, in a section's header and in a symbol.
  private static final int E_SHOFF = 0x28;
  private static final int E_SHNUM = 0x3c;
  private static final int SH_TYPE = 4;
  private static final int SH_OFFSET = 24;
  private static final int SH_SIZE = 32;
  private static final int SH_LINK = 40;
  private static final int ST_INFO = 4;
  private static final int ST_SHNDX = 6;

  private static final int SECTION_BYTES = 64;
  private static final int SYMBOL_BYTES = 24;
  private static final int SHT_HASH = 5;
  private static final int SHT_DYNSYM = 11;
  private static final int STT_FUNC = 2;
  private static final int STT_GNU_IFUNC = 10;

  private final ByteBuffer file;
  private final ByteBuffer symbols;
  private final ByteBuffer names;

  DynamicSymbols(ByteBuffer content) throws IOException {
    file = content.order(ByteOrder.LITTLE_ENDIAN);
    int header = sectionOfType(SHT_DYNSYM);
    symbols = content(header);
    names = content(section(file.getInt(header + SH_LINK)));
  }

  /** Returns the names of the functions that the library defines. */
  List<String> functions() {
    return definedFunctions().mapToObj(this::name).distinct().toList();
  }

  /**
   * Gives the functions new names, each no longer than the old, and hides those that are left over.
   * The library must have a System V hash table and no other.
   */
  void renameFunctions(List<String> newNames) throws IOException {
    IntBuffer table = content(sectionOfType(SHT_HASH)).asIntBuffer();
    int bucketCount = table.get(0);
    IntBuffer buckets = table.slice(2, bucketCount).put(0, new int[bucketCount]);
    IntBuffer chains = table.slice(2 + bucketCount, table.get(1));
    PrimitiveIterator.OfInt unnamed = definedFunctions().iterator();
    for (String name : newNames) {
      int symbol = unnamed.hasNext() ? unnamed.nextInt() : -1;
      if (symbol < 0 || name.length() > name(symbol).length()) {
        throw new IOException("the library has no room for the driver's function " + name);
      }
      names.put(symbols.getInt(symbol * SYMBOL_BYTES), (name + '\0').getBytes(ISO_8859_1));
      int bucket = hash(name) % bucketCount;
      chains.put(symbol, buckets.get(bucket));
      buckets.put(bucket, symbol);
    }
  }

  private IntStream definedFunctions() {
    return IntStream.range(0, symbols.limit() / SYMBOL_BYTES)
        .filter(
            symbol -> {
              int type = symbols.get(symbol * SYMBOL_BYTES + ST_INFO) & 0xf;
              return (type == STT_FUNC || type == STT_GNU_IFUNC)
                  && symbols.getShort(symbol * SYMBOL_BYTES + ST_SHNDX) != 0;
            });
  }

  private String name(int symbol) {
    StringBuilder name = new StringBuilder();
    for (int at = symbols.getInt(symbol * SYMBOL_BYTES); names.get(at) != 0; at++) {
      name.append((char) Byte.toUnsignedInt(names.get(at)));
    }
    return name.toString();
  }

  private static int hash(String name) {
    int hash = 0;
    for (int i = 0; i < name.length(); i++) {
      hash = (hash << 4) + name.charAt(i);
      hash = (hash ^ ((hash >>> 24) & 0xf0)) & 0x0fffffff;
    }
    return hash;
  }

  private int section(int index) {
    return (int) file.getLong(E_SHOFF) + index * SECTION_BYTES;
  }

  private int sectionOfType(int type) throws IOException {
    return IntStream.range(0, file.getShort(E_SHNUM))
        .map(this::section)
        .filter(header -> file.getInt(header + SH_TYPE) == type)
        .findFirst()
        .orElseThrow(() -> new IOException("the driver has no table of symbols"));
  }

  private ByteBuffer content(int header) {
    return file.slice((int) file.getLong(header + SH_OFFSET), (int) file.getLong(header + SH_SIZE))
        .order(ByteOrder.LITTLE_ENDIAN);
  }
}
